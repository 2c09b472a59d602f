// @ts-check
// Listens to tape, which runs in any process that loads it.
'use strict';

const { callSite, claim, declaring, describeFailure, entry, log, onLoad } = require('./shared.cjs');

/** @type {WeakMap<object, {file?: string, line?: number, path: string[], outcome: string}>} */
const results = new WeakMap();
/** @type {any[]} The tests that have begun and not ended, the innermost last. */
const running = [];

/** @param {any} test @param {string[]} parents */
function follow(test, parents) {
  const result = { ...callSite(), via: entry, path: [...parents, test.name], outcome: test._skip || test._todo ? 'skipped' : 'passed' };
  results.set(test, result);
  test.on('prerun', () => running.push(test));
  test.on('test', (/** @type {object} */ subtest) => follow(subtest, result.path));
  test.on('result', (/** @type {any} */ check) => {
    if (check.ok !== false || check.skip || check.todo || result.outcome === 'failed') return;
    const failure = check.operator === 'error' && check.actual?.stack ? describeFailure(check.name, check.actual.stack) : { detail: check.name };
    Object.assign(result, { outcome: 'failed', ...failure });
  });
  test.once('end', () => {
    running.splice(running.indexOf(test) >>> 0, 1);
    log('tape', 'test', result);
  });
  return result;
}

/** @param {any} queue The prototype of tape's list of tests. */
function listen(queue) {
  claim();
  log('tape', 'start');
  const { push } = queue;
  const only = declaring();
  queue.push = function (/** @type {any} */ test) {
    const { file } = callSite();
    if (only && file && !only.includes(file) && !only.includes(entry)) return;
    follow(test, []);
    push.call(this, test);
  };
  // tape lets an error that a test throws end the process.
  process.on('uncaughtExceptionMonitor', (error) => {
    const failure = describeFailure(String(error?.message), String(error?.stack));
    const result = results.get(running.at(-1));
    if (result) log('tape', 'test', { ...result, outcome: 'failed', ...failure });
    else log('tape', 'broken', failure);
  });
}

module.exports = () => onLoad(/\/tape\/index\.js$/, /^\.\/lib\/results/, (queue) => listen(queue.prototype));
