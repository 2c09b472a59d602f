// @ts-check
// Has Playwright's runner load a reporter beside the user's own.
'use strict';

const { claim, declaring, describeFailure, log, runOnce } = require('./shared.cjs');

class Reporter {
  printsToStdio = () => false;

  /** @param {any} test @param {any} result */
  onTestEnd(test, { status, error }) {
    const ran = test.expectedStatus === 'passed' && status !== 'skipped';
    log('playwright', 'test', {
      file: test.location.file,
      line: test.location.line,
      // The first three titles are those of the run, the project and the file.
      path: test.titlePath().slice(3),
      outcome: ran ? (status === 'passed' ? 'passed' : 'failed') : 'skipped',
      ...(error && describeFailure(String(error.message), String(error.stack))),
    });
  }

  /** @param {any} error */
  onError(error) {
    if (!/No tests found/.test(error.message)) log('playwright', 'broken', { detail: error.message });
  }
}

/** Playwright calls this with `new`, and the preloaded script without. */
module.exports = function () {
  if (new.target) return new Reporter();
  if (process.argv[2] !== 'test' || process.argv.includes('--list')) return;
  claim();
  log('playwright', 'start');
  runOnce(/^--ui$/);
  process.env.PW_TEST_REPORTER = __filename;
  process.env.PLAYWRIGHT_HTML_OPEN = 'never';
  if (process.argv.slice(3).every((arg) => arg.startsWith('-'))) {
    process.argv.splice(3, 0, ...(declaring() ?? []).map((file) => file.replace(/[^\w/]/g, '\\$&')));
  }
};
