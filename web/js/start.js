// The page's entry point. It is a file, so that the content security policy can refuse inline scripts.
import start from './page.js';

await start();
