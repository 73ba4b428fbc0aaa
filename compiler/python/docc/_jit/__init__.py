"""Takes a trace to code that runs: builds it, caches it, and dispatches calls to it."""
