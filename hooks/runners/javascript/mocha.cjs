// @ts-check
// Listens to Mocha.
'use strict';

const { callSite, claim, declaring, describeFailure, log, logFailedStart, onEveryEvent, runOnce } = require('./shared.cjs');

/** @type {WeakMap<object, {file?: string, line?: number}>} */
const places = new WeakMap();

/** Leaves only the tests that one of `files` declares. @param {any} suite @param {string[]} files */
function prune(suite, files) {
  // With `--bail`, an older test's failure would keep the wanted ones from running.
  suite.bail(false);
  suite.tests = suite.tests.filter((/** @type {any} */ test) => files.includes(test.file) || files.includes(places.get(test)?.file ?? ''));
  suite.suites = suite.suites.filter((/** @type {any} */ inner) => prune(inner, files));
  return suite.tests.length + suite.suites.length > 0;
}

/** Mocha before version 4 has no `titlePath`. @param {any} node @returns {string[]} */
const titlePath = (node) => (node.parent ? [...titlePath(node.parent), node.title] : []);

/** @param {any} test @param {string} outcome @param {any} [error] */
function logResult(test, outcome, error) {
  const failure = error && describeFailure(String(error.message), String(error.stack));
  if (test.type === 'hook') {
    const file = test.ctx?.currentTest?.file ?? test.file ?? test.parent?.file;
    return log('mocha', 'suite', { file, path: titlePath(test).slice(0, -1), outcome, ...failure });
  }
  const place = places.get(test.retriedTest?.() ?? test);
  log('mocha', 'test', { file: test.file, via: test.file, ...place, path: titlePath(test), outcome, ...failure });
}

module.exports = () => {
  runOnce(/^(--watch|-w)$/);
  /** @type {object | undefined} */
  let runner;
  logFailedStart('mocha', () => Boolean(runner));
  onEveryEvent((emitter, type, test, error) => {
    if (!runner && type === 'test' && emitter.constructor.name === 'Suite') places.set(test, callSite());
    if (!runner && type === 'start' && emitter.suite?.root) {
      runner = emitter;
      claim();
      log('mocha', 'start');
      const only = declaring();
      if (only) prune(emitter.suite, only);
    }
    const outcome = emitter === runner && { pass: 'passed', fail: 'failed', pending: 'skipped' }[type];
    if (outcome && test.parent) logResult(test, outcome, error);
  });
};
