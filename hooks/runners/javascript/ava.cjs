// @ts-check
// Listens to the messages that AVA's workers send to its main process.
'use strict';

const childProcess = /** @type {any} */ (require('node:child_process'));
const threads = /** @type {any} */ (require('node:worker_threads'));
const { claim, declaring, describeFailure, log, runOnce } = require('./shared.cjs');

/** @param {string} file @param {any} message */
function logMessage(file, { type, title, err, knownFailing, skip, todo }) {
  const isAssertion = (err?.type === 'ava' || err?.avaAssertionError) && !/(thrown|returned) (in|by) test/.test(err.message);
  const shown = String(err?.formattedDetails?.[0]?.formatted ?? err?.values?.[0]?.formatted ?? '').replace(/\s+/g, ' ').trim();
  const cause = err?.originalError?.cause ?? err;
  const failure = isAssertion
    ? { detail: err.message || `t.${String(err.assertion).replace(/^t\./, '')} fails: ${shown.slice(0, 200)}` }
    : err && describeFailure(String(cause.message || shown), `Error\n${cause.stack}`);
  const test = (/** @type {string} */ outcome) => log('ava', 'test', { file, path: [title], outcome, ...failure });
  if (type === 'test-passed') test(knownFailing ? 'skipped' : 'passed');
  if (type === 'test-failed') test('failed');
  if (type === 'selected-test' && (skip || todo)) test('skipped');
  if (type === 'hook-failed') log('ava', 'suite', { file, outcome: 'failed', ...failure });
  if (type === 'uncaught-exception') log('ava', 'broken', { file, detail: failure?.detail });
}

/** @param {any} worker @param {() => string | undefined} fileOf */
function listen(worker, fileOf) {
  const { emit } = worker;
  worker.emit = (/** @type {string} */ type, /** @type {any[]} */ ...args) => {
    const file = fileOf();
    if (file && type === 'message' && args[0]?.ava) logMessage(file, args[0].ava);
    return emit.call(worker, type, ...args);
  };
}

module.exports = () => {
  claim();
  log('ava', 'start');
  runOnce(/^(--watch|-w)$/);
  // An older test's failure must not keep the wanted ones from running.
  if (declaring()) runOnce(/^--fail-fast$/);
  if (declaring()) process.argv.splice(2, 0, '--fail-fast=false');
  // File patterns add up, so ours go in only where the user has none.
  if (process.argv.slice(2).every((arg) => arg.startsWith('-') && arg !== '--')) process.argv.splice(2, 0, ...(declaring() ?? []));

  threads.Worker = class extends threads.Worker {
    constructor(/** @type {unknown} */ script, /** @type {any} */ settings) {
      super(script, settings);
      listen(this, () => settings?.workerData?.options?.file);
    }
  };
  const { fork } = childProcess;
  childProcess.fork = (/** @type {unknown[]} */ ...args) => {
    const child = fork(...args);
    const { send } = child;
    /** @type {string | undefined} */
    let file;
    child.send = (/** @type {any[]} */ ...message) => {
      file ??= message[0]?.ava?.options?.file;
      return send.apply(child, message);
    };
    listen(child, () => file);
    return child;
  };
  require('node:module').syncBuiltinESMExports();
};
