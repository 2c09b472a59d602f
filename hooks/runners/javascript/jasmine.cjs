// @ts-check
// Listens to Jasmine.
'use strict';

const path = require('node:path');
const { callSite, claim, declaring, describeFailure, entry, log, logFailedStart, toPath } = require('./shared.cjs');

/** @param {any} result */
function failureOf(result) {
  const [failure] = result.failedExpectations ?? [];
  if (!failure) return { detail: result.pendingReason || undefined };
  // An error that a spec throws is listed as an expectation with no matcher.
  return failure.matcherName ? { detail: failure.message } : describeFailure(failure.message, `${failure.message}\n${failure.stack}`);
}

/** @param {any} env Jasmine's environment, before the specs are loaded. @param {() => void} onStart */
function listen(env, onStart) {
  /** @type {Map<string, object>} */
  const places = new Map();
  const globals = /** @type {any} */ (globalThis);
  for (const name of ['it', 'fit', 'xit'].filter((name) => globals[name])) {
    const declare = globals[name];
    globals[name] = (/** @type {unknown[]} */ ...args) => {
      const spec = declare(...args);
      places.set(spec?.id, callSite());
      return spec;
    };
  }
  /** @type {string[]} */
  const suites = [];
  env.addReporter({
    jasmineStarted: onStart,
    suiteStarted: (/** @type {any} */ suite) => void suites.push(suite.description),
    suiteDone: () => void suites.pop(),
    specDone(/** @type {any} */ spec) {
      const place = places.get(spec.id) ?? { file: spec.filename && toPath(spec.filename) };
      const outcome = ['passed', 'failed'].includes(spec.status) ? spec.status : 'skipped';
      const fields = { ...place, path: [...suites, spec.description], outcome, ...failureOf(spec) };
      log('jasmine', spec.status === 'excluded' ? 'filtered' : 'test', fields);
    },
  });
}

module.exports = () => {
  const { prototype } = require(path.join(entry, '../../lib/jasmine.js'));
  const { loadSpecs } = prototype;
  let hasStarted = false;
  logFailedStart('jasmine', () => hasStarted);
  // The helpers have run by now, so none of them can clear the reporters any more.
  prototype.loadSpecs = function () {
    prototype.loadSpecs = loadSpecs;
    claim();
    log('jasmine', 'start');
    const only = declaring();
    if (only) this.specFiles = this.specFiles.filter((/** @type {string} */ file) => only.includes(path.resolve(file)));
    // An older test's failure must not keep the wanted ones from running.
    if (only) this.env.configure?.({ stopOnSpecFailure: false });
    listen(this.env, () => (hasStarted = true));
    return loadSpecs.call(this);
  };
};
