// @ts-check
// Loaded into every Node process of the test command, to log the results of node:test, Jest and
// Vitest. It listens instead of adding a reporter flag: in all three, such a flag would replace or
// clash with the user's own reporters.
'use strict';

const fs = require('node:fs');
const Module = /** @type {any} */ (require('node:module'));
const path = require('node:path');
const url = require('node:url');

const TEST_FILE = /\.(test|spec)\.[cm]?[jt]sx?$/;
const entry = process.argv[1] && fs.existsSync(process.argv[1]) ? fs.realpathSync(process.argv[1]) : '';
const logFile = path.join(__dirname, 'events', `${process.pid}-${process.hrtime.bigint()}`);
// Tests replace these with mocks.
const { appendFileSync, realpathSync } = fs;
const { stringify } = JSON;

/** @param {string} runner @param {string} event @param {object} [fields] */
function log(runner, event, fields) {
  /** @type {(key: string, value: unknown) => unknown} Half a surrogate pair is not valid UTF-8. */
  const wellFormed = (_, value) => (typeof value === 'string' ? Buffer.from(value).toString() : value);
  appendFileSync(logFile, `${stringify({ runner, event, ...fields }, wellFormed)}\n`);
}

/** From here on, a runner that this process starts belongs to a test. */
function claim() {
  process.env.CADENCE_RUN = 'nested';
  const options = process.env.NODE_OPTIONS;
  if (options) process.env.NODE_OPTIONS = options.replace(/--require "[^"]*cadence-run-[^"]*" ?/g, '');
}

/** @returns {string[] | undefined} The only files that need to run. */
function wanted() {
  const list = path.join(__dirname, 'only', 'js.json');
  if (!fs.existsSync(list)) return undefined;
  /** @type {string[]} */
  const files = JSON.parse(fs.readFileSync(list, 'utf8'));
  // Tests in a shared module run under some other file's name.
  return files.every((file) => TEST_FILE.test(file)) ? files : undefined;
}

/** @param {(type: string, data: any) => void} listener */
function onNodeTestEvent(listener) {
  const readable = require('node:stream').Readable.prototype;
  const inherited = Object.getPrototypeOf(readable);
  /** @this {object} @param {any[]} args */
  function emit(...args) {
    const isTestEvent = typeof args[0] === 'string' && args[0].startsWith('test:');
    if (isTestEvent && this.constructor.name === 'TestsStream') listener(args[0], args[1]);
    return inherited.emit.apply(this, args);
  }
  Object.defineProperty(readable, 'emit', { value: emit, writable: true, configurable: true });
}

/**
 * Describes a failure. An error that an assertion did not expect counts as the crash that it is.
 * @param {string} message @param {string} stack
 */
function describeFailure(message, stack) {
  const unexpected = /(?:Actual|Error) message:[^"\n]*"(.*)"/.exec(message);
  const isCrash = unexpected || /^(?!Assert)\w*Error\b(?!: (\W|\d+m)*(expect|assert))/.test(stack);
  return { detail: unexpected?.[1] ?? message, crash: isCrash && !/\bAssertionError\b/.test(stack) ? stack : undefined };
}

/** @param {string} file */
const toPath = (file) => (file.startsWith('file:') ? url.fileURLToPath(file) : path.resolve(file));

/** Each file's own process logs its tests; the process that starts them logs the files that fail. */
function watchNode() {
  const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
  const flags = `${process.execArgv.join(' ')} ${process.env.NODE_OPTIONS}`;
  const linesAreTrue = !/tsx|ts-node|loader|register|transform-types/.test(flags);
  let startsFiles = !isChild && process.execArgv.includes('--test') && !/isolation[= ]none/.test(flags);
  if (process.execArgv.includes('--test')) log('node', 'start');
  if (isChild && entry) {
    if (wanted()?.includes(entry) === false) process.exit(0);
    log('node', 'file', { file: entry });
    claim();
  }
  /** @type {string[]} */
  const titles = [];
  /** @type {Map<string, string>} */
  const errors = new Map();

  onNodeTestEvent((type, data) => {
    const file = data?.file ? toPath(data.file) : entry;
    const isFile = data?.nesting === 0 && path.resolve(String(data.name)) === file;
    if (type === 'test:enqueue' && isFile && !isChild && !/isolation[= ]none/.test(flags)) startsFiles = true;
    if (type === 'test:enqueue' && !startsFiles) claim();
    if (type === 'test:stderr' && !errors.has(file)) {
      const error = /^\w*Error\b.*/m.exec(data.message);
      if (error) errors.set(file, error[0]);
    }
    if (type === 'test:start') titles.splice(data.nesting, Infinity, data.name);
    if (type !== 'test:pass' && type !== 'test:fail') return;

    const error = data.details?.error;
    const cause = error?.cause?.operator?.startsWith('doesNot') && error.cause.actual?.stack ? error.cause.actual : error?.cause;
    const failure = String(cause?.message ?? error?.message ?? '');
    if (isFile && type === 'test:fail') log('node', 'broken', { file, detail: errors.get(file) ?? failure });
    if (isFile || startsFiles) return;

    const excuse = ['skip', 'todo', 'expectFailure'].find((key) => data[key] !== undefined && data[key] !== false);
    const outcome = excuse ? 'skipped' : type === 'test:pass' ? 'passed' : 'failed';
    const isSuite = data.details?.type === 'suite';
    if (isSuite && outcome === 'passed') return;
    log('node', isSuite ? 'suite' : 'test', {
      file,
      // A wrapper around `test` in a helper module is reported as the place of every test.
      via: file !== entry && entry && !TEST_FILE.test(file) ? entry : undefined,
      line: linesAreTrue ? data.line : undefined,
      path: [...titles.slice(0, data.nesting), data.name],
      outcome,
      ...describeFailure(failure, String(cause?.stack)),
      ...(excuse && { detail: (typeof data[excuse] === 'string' && data[excuse]) || excuse }),
    });
  });
}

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
  if (/[\\/]bin[\\/]jest\.js$/.test(entry)) log('jest', 'start');
  const load = Module._load;
  Module._load = function (/** @type {string} */ request, /** @type {unknown[]} */ ...rest) {
    const loaded = load.call(this, request, ...rest);
    const runner = /[\\/]jest-runner[\\/]build[\\/]index\.js$/.test(request) && loaded.default?.prototype;
    if (!runner?.on || runner.isWatched) return loaded;
    runner.isWatched = true;
    const { runTests } = runner;
    runner.runTests = function (/** @type {any[]} */ tests, /** @type {unknown[]} */ ...options) {
      claim();
      this.on('test-file-success', (/** @type {any[]} */ [test, result]) => logJestFile(test.path, result));
      this.on('test-file-failure', (/** @type {any[]} */ [test, testExecError]) =>
        logJestFile(test.path, { testExecError }),
      );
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

if (process.env.CADENCE_RUN === path.basename(__dirname) && require('node:worker_threads').isMainThread) {
  if (/[\\/]vitest[\\/](vitest\.mjs|dist[\\/]cli\.js)$/.test(entry)) {
    watchVitest();
  } else {
    watchNode();
    watchJest();
  }
}
