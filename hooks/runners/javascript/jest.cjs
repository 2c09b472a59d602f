// @ts-check
// Listens to Jest.
'use strict';

const { realpathSync } = require('node:fs');
const Module = /** @type {any} */ (require('node:module'));
const { claim, describeFailure, entry, log, runOnce, wanted } = require('./shared.cjs');

/** @param {string} file @param {any} result */
function logJestFile(file, result) {
  log('jest', 'file', { file });
  if (result.testExecError) {
    const detail = result.testExecError.message || result.failureMessage?.replace(/^.*\n/, '') || 'failed to run';
    log('jest', 'broken', { file, detail });
  }
  for (const test of result.testResults ?? []) {
    const failure = test.failureMessages?.[0];
    const ran = test.status === 'failed' || (test.status === 'passed' && !test.failing);
    log('jest', 'test', {
      file,
      line: test.location?.line,
      path: [...test.ancestorTitles, test.title],
      outcome: ran ? test.status : 'skipped',
      ...(failure ? describeFailure(failure, failure) : { detail: test.status === 'todo' ? 'todo' : undefined }),
    });
  }
}

/** Waiting for jest-runner to load also finds the Jest inside tools such as react-scripts. */
function watchJest() {
  const isJest = /[\\/]bin[\\/]jest\.js$/.test(entry);
  if (isJest) log('jest', 'start');
  if (isJest || entry.includes('react-scripts')) runOnce(/^--watch(All|-all)?(=true)?$/);
  // react-scripts starts a watcher by itself anywhere else.
  if (entry.includes('react-scripts') && process.argv[2] === 'test') process.env.CI ??= 'true';
  const load = Module._load;
  Module._load = function (/** @type {string} */ request, /** @type {unknown[]} */ ...rest) {
    const loaded = load.call(this, request, ...rest);
    const runner = /(^|[\\/])jest-runner([\\/]build[\\/]index\.js)?$/.test(request) && (loaded.default ?? loaded).prototype;
    if (!runner?.runTests || runner.isWatched) return loaded;
    runner.isWatched = true;
    const { runTests } = runner;
    runner.runTests = function (/** @type {any[]} */ tests, /** @type {unknown[]} */ ...options) {
      claim();
      const onSuccess = (/** @type {any[]} */ [test, result]) => logJestFile(test.path, result);
      const onFailure = (/** @type {any[]} */ [test, testExecError]) => logJestFile(test.path, { testExecError });
      if (typeof options[2] === 'function') {
        // Jest 26 and earlier pass callbacks, where later versions emit events.
        const [ownSuccess, ownFailure] = /** @type {Function[]} */ (options.slice(2));
        options[2] = (/** @type {any[]} */ ...args) => (onSuccess(args), ownSuccess(...args));
        options[3] = (/** @type {any[]} */ ...args) => (onFailure(args), ownFailure(...args));
      } else {
        this.on('test-file-success', onSuccess);
        this.on('test-file-failure', onFailure);
      }
      const only = wanted();
      const located = tests
        .filter((test) => only?.includes(realpathSync(test.path)) ?? true)
        .map((test) => {
          const config = { ...test.context.config, testLocationInResults: true };
          return { ...test, context: { ...test.context, config } };
        });
      return runTests.call(this, located, ...options);
    };
    return loaded;
  };
}

module.exports = watchJest;
