// @ts-check
// Listens to Vitest.
'use strict';

const Module = /** @type {any} */ (require('node:module'));
const url = require('node:url');
const { claim, describeFailure, entry, log, runOnce, wanted } = require('./shared.cjs');

/** @param {string} file @param {any} task @param {string[]} titles */
function logVitestTask(file, task, titles) {
  const state = task.result?.state;
  const error = task.result?.errors?.[0];
  const note = { detail: task.result?.note ?? (task.mode === 'todo' ? 'todo' : undefined) };
  const failure = error && describeFailure(String(error.message), `${error.name}: ${error.message}\n${error.stack}`);
  const fields = { file, line: task.location?.line, path: titles, ...(failure ?? note) };
  if (!task.tasks) {
    const outcome = state === 'fail' ? 'failed' : state === 'pass' && !task.fails ? 'passed' : 'skipped';
    log('vitest', 'test', { ...fields, outcome });
    return;
  }
  if (task.result?.errors?.length) {
    log('vitest', titles.length || task.tasks.length ? 'suite' : 'broken', { ...fields, outcome: 'failed' });
  }
  for (const child of task.tasks) logVitestTask(file, child, [...titles, child.name]);
}

/** @param {any} vitest */
function joinVitest(vitest) {
  if (vitest.reporters.some((/** @type {any} */ reporter) => reporter.isCadence)) return;
  for (const { config } of [vitest, ...vitest.projects]) config.includeTaskLocation = true;
  const seen = new WeakSet();
  /** @param {any[]} files */
  const onFinished = (files = []) => {
    for (const file of files.filter((file) => !seen.has(file))) {
      seen.add(file);
      log('vitest', 'file', { file: file.filepath });
      logVitestTask(file.filepath, file, []);
    }
  };
  const onTestRunEnd = (/** @type {any[]} */ modules) => onFinished(modules.map((module) => module.task));
  vitest.reporters.push({ isCadence: true, onFinished, onTestRunEnd });
  log('vitest', 'start');
}

/** Whichever built-in reporter starts first brings ours in beside it. */
function watchVitest() {
  claim();
  runOnce(/^(--watch(=true)?|-w|--ui)$/);
  // An older test's failure must not keep the wanted ones from running.
  if (wanted()) process.argv = process.argv.map((arg, at, all) => (all[at - 1] === '--bail' ? '0' : arg.replace(/^--bail=\d+$/, '--bail=0')));
  if (['watch', 'dev'].includes(process.argv[2])) process.argv[2] = 'run';
  const only = wanted();
  // File filters add up, so ours go in only where the user has none.
  const hasFilter = process.argv.slice(2).some((arg) => !/^(run$|-)/.test(arg) || arg === '--');
  if (only && !hasFilter) {
    process.argv.splice(process.argv[2] === 'run' ? 3 : 2, 0, ...only);
    if (!process.argv.some((arg) => /pass-?with/i.test(arg))) process.argv.push('--passWithNoTests');
  }

  const { runMain } = Module;
  Module.runMain = async (/** @type {unknown[]} */ ...args) => {
    try {
      const open = (/** @type {string} */ name) => import(url.pathToFileURL(Module.createRequire(entry).resolve(name)).href);
      const { ReportersMap } = await open('vitest/node').then((api) => (api.ReportersMap ? api : open('vitest/reporters')));
      for (const { prototype } of Object.values(ReportersMap)) {
        const { onInit } = prototype;
        prototype.onInit = function (/** @type {any} */ vitest) {
          joinVitest(vitest);
          return onInit?.call(this, vitest);
        };
      }
    } catch (error) {
      console.error(`git cadence cannot read this Vitest's results: ${error}`);
    }
    runMain(...args);
  };
}

module.exports = watchVitest;
