//! Scripts for [`Host::with_scripts`](thermoscope_tests::Host::with_scripts) that several tests use.

type Script = (&'static str, &'static str);

/// A browser with no service workers, in which the page fetches nothing for later.
pub const NO_STORE: Script = ("index.html", "delete Navigator.prototype.serviceWorker;");

pub const ONE_CORE: Script = (
    "index.html",
    "Object.defineProperty(navigator, 'hardwareConcurrency', { value: 1 });",
);
pub const THREE_CORES: Script = (
    "index.html",
    "Object.defineProperty(navigator, 'hardwareConcurrency', { value: 3 });",
);

/// A detector does not finish a file whose name starts with `held` until [`RELEASE`] has run.
pub const HOLD: Script = (
    "worker-relaxed.js",
    "const released = new Promise((release) => { (self.releases = new BroadcastChannel('release')).onmessage = release; });
    const read = File.prototype.arrayBuffer;
    File.prototype.arrayBuffer = async function () {
        if (this.name.startsWith('held')) {
            new BroadcastChannel('held').postMessage(0);
            await released;
        }
        return read.call(this);
    };",
);
/// Counts, in `held`, the files that detectors have begun and [`HOLD`] has met.
pub const WATCH_HELD: Script = (
    "index.html",
    "window.held = 0; (window.holds = new BroadcastChannel('held')).onmessage = () => { held += 1; };",
);
/// To be run in the page. It repeats, for workers that start later.
pub const RELEASE: &str = "const channel = new BroadcastChannel('release'); setInterval(() => channel.postMessage(0), 50);";

/// Keeps in `workers` those that are running, and in `posted` how many pictures they were sent.
pub const WATCH_WORKERS: Script = (
    "index.html",
    "Object.assign(window, { workers: new Set(), posted: 0 });
    const { postMessage, terminate } = Worker.prototype;
    Worker.prototype.postMessage = function (request) {
        if (request.Load) workers.add(this);
        if (request.Detect) posted += 1;
        postMessage.call(this, request);
    };
    Worker.prototype.terminate = function () { workers.delete(this); terminate.call(this); };",
);
