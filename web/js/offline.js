// The service worker. It only reads the cache, which web/src/page/offline.rs fills.
// A release's files lie in a folder named for their content, so a stored copy is never out of date.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const home = worker.registration.scope;
/** The milliseconds after which the stored page will do. */
const PATIENCE = 4000;

/**
 * @param {string} address
 * @returns {Promise<Response | undefined>}
 */
function stored(address) {
  return caches.match(address, { cacheName: `thermoscope ${home}`, ignoreVary: true }).catch(() => undefined);
}

/**
 * The host's page if it answers, since that may name a new release.
 * @param {Request} request
 * @returns {Promise<Response>}
 */
async function newestPage(request) {
  const kept = await stored(home);
  const asked = fetch(request, { cache: 'no-cache' });
  if (!kept) return asked;
  return new Promise((answer) => {
    setTimeout(answer, PATIENCE, kept);
    asked.then((page) => answer(page.status < 500 ? page : kept), () => answer(kept));
  });
}

worker.addEventListener('install', (event) => event.waitUntil(worker.skipWaiting()));
worker.addEventListener('activate', (event) => event.waitUntil(worker.clients.claim()));
worker.addEventListener('fetch', (event) => {
  const { request } = event;
  const address = request.url.replace(/[?#].*/, '');
  if (request.method !== 'GET' || !address.startsWith(home)) return;
  if (address !== home && address !== `${home}index.html`) {
    event.respondWith(stored(address).then((kept) => kept ?? fetch(request)));
  } else if (request.mode === 'navigate') {
    event.respondWith(newestPage(request));
  }
});
