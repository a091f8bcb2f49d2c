// Usage: node pictures.js CHROMIUM URL HEIGHT PICTURE
import { chromium } from "playwright-core";

const [executablePath, url, height, path] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1366, height: Number(height) } });
await page.goto(url);
await page.waitForSelector("main > *");
// Opens the hottest function to its callers.
for (const twisty of await page.locator("[data-table=functions] tr:first-child .twisty").all()) await twisty.dispatchEvent("click");
await page.screenshot({ path });
await browser.close();
