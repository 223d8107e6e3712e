// Finds, installs and starts the browsers that tests and the benchmark run in.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Browser, detectBrowserPlatform, getInstalledBrowsers, install, resolveBuildId } from '@puppeteer/browsers';
import puppeteer from 'puppeteer-core';
import { announce, findProgram, StepError, succeeds, toolCache } from './shell.mjs';

const isRoot = process.getuid?.() === 0;
const cacheDir = join(toolCache, 'browsers');

const PROGRAMS = {
  chromium: {
    setting: 'CHROMIUM_PATH',
    names: ['chromium', 'chromium-browser', 'google-chrome'],
    debian: 'chromium',
    download: Browser.CHROME,
  },
  chromedriver: {
    setting: 'CHROMEDRIVER',
    names: ['chromedriver'],
    debian: 'chromium-driver',
    download: Browser.CHROMEDRIVER,
  },
  firefox: {
    setting: 'FIREFOX_PATH',
    names: ['firefox-esr', 'firefox'],
    debian: 'firefox-esr',
    download: Browser.FIREFOX,
  },
};

export const CHROMIUM_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  // Chromium refuses to start its sandbox as root.
  ...(isRoot ? ['--no-sandbox'] : []),
];

/** Only as root, as in a container: a script should not ask for a password. @param {...string} names */
export function installFromDebian(...names) {
  const apt = isRoot && findProgram('apt-get');
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  return apt && succeeds(apt, ['update']) && succeeds(apt, ['install', '-y', ...names], { env });
}

/** @param {Browser} browser */
async function download(browser) {
  const platform = detectBrowserPlatform();
  if (!platform) return undefined;
  const buildId = await resolveBuildId(browser, platform, 'stable');
  return (await install({ browser, buildId, cacheDir, downloadProgressCallback: 'default' })).executablePath;
}

/** The path of a browser or driver, which is installed if it is missing. @param {keyof typeof PROGRAMS} name */
export async function browserProgram(name) {
  const { setting, names, debian, download: browser } = PROGRAMS[name];
  const downloaded = existsSync(cacheDir) ? await getInstalledBrowsers({ cacheDir }) : [];
  const found =
    process.env[setting] ??
    findProgram(...names) ??
    downloaded.find((each) => each.browser === browser)?.executablePath;
  if (found) return found;

  announce(`Installing ${name}`);
  const installed =
    (installFromDebian(debian) && findProgram(...names)) || (await download(browser).catch(() => undefined));
  if (installed) return installed;
  throw new StepError(
    `${name} could not be installed. Install it (Debian's package is ${debian}), or set ${setting} to its path.`,
  );
}

/** Starts a headless browser. @param {'chromium' | 'firefox'} [name] @param {string[]} [flags] */
export async function launchBrowser(name = 'chromium', flags = []) {
  return puppeteer.launch({
    browser: name === 'firefox' ? 'firefox' : 'chrome',
    executablePath: await browserProgram(name),
    args: name === 'firefox' ? flags : [...CHROMIUM_FLAGS, ...flags],
    protocolTimeout: 30 * 60 * 1000,
  });
}
