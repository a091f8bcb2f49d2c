// Holds one Chromium for all the tests, and calls Playwright for browser.py: a line of JSON in, a
// line out. Usage: node browser.js CHROMIUM
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: process.argv[2] });
const tabs = [];

/** Anything that a user should never meet is a problem, a request to anywhere else included. */
async function open(url, options) {
  const page = await browser.newPage(options);
  const problems = [];
  const home = url.startsWith("file:") ? url.split("#")[0] : `${new URL(url).origin}/`;
  page.setDefaultTimeout(30000);
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && problems.push(message.text()));
  page.on("request", (request) => request.url().startsWith(home) || problems.push(request.url()));
  page.on("dialog", (dialog) => problems.push(dialog.message()) && dialog.dismiss());
  await page.goto(url);
  return tabs.push({ page, problems }) - 1;
}

async function call({ page, problems }, method, args) {
  const names = method.split(".");
  const owner = names.slice(0, -1).reduce((object, name) => object[name], page);
  const result = await owner[names.at(-1)](...args);
  const isData = method === "evaluate" || typeof result !== "object";
  return { result: isData ? result : null, problems: problems.splice(0) };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { tab, method, args } = JSON.parse(line);
  try {
    console.log(JSON.stringify(tab === null ? { result: await open(...args) } : await call(tabs[tab], method, args)));
  } catch (error) {
    console.log(JSON.stringify({ problems: [...(tabs[tab]?.problems.splice(0) ?? []), error.message] }));
  }
}
await browser.close();
