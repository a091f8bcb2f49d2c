// Opens a report's page in Chromium, and prints as JSON how long it took to paint and to zoom.
// Usage: node page.js CHROMIUM FILE ROUNDS VIEW...
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [executablePath, file, rounds, ...views] = process.argv.slice(2);

/** The page shows nothing until it has drawn the view and the timeline. */
function firstPaintMs() {
  return new Promise((resolve) => {
    const observer = new PerformanceObserver((list) => list.getEntriesByName("first-contentful-paint").map((entry) => resolve(entry.startTime)));
    observer.observe({ type: "paint", buffered: true });
  });
}

/** From the release of the button until the next frame has been drawn. */
function timeNextZoom() {
  window.zoomMs = new Promise((resolve) => {
    const onRelease = ({ timeStamp }) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
    addEventListener("pointerup", onRelease, { once: true, capture: true });
  });
}

/** Each zoom keeps nine tenths, so that nearly all the samples are summed again. */
async function zoomMs(page, cpuMs) {
  const { x, y, width } = await page.locator("#timeline .ticks").boundingBox();
  const before = page.url();
  await page.mouse.move(x + 0.05 * width, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + 0.95 * width, y + 5);
  await page.evaluate(timeNextZoom);
  const cpuBefore = await cpuMs();
  await page.mouse.up();
  const ms = [await page.evaluate(() => window.zoomMs), (await cpuMs()) - cpuBefore];
  if (page.url() === before) throw new Error("the drag did not zoom");
  await page.getByLabel("Whole run").click();
  return ms;
}

/** Returns a clock of the CPU time of the page's main thread, which a busy machine disturbs less. */
async function cpuClock(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  return async () => 1000 * (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ThreadTime").value;
}

const browser = await chromium.launch({ executablePath });
const times = [];
for (const view of views) {
  const measured = { paint_ms: [], zoom_ms: [] };
  for (let round = 0; round < Number(rounds); round++) {
    const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
    const cpuMs = await cpuClock(page);
    await page.goto(`${pathToFileURL(file)}#${view}`);
    measured.paint_ms.push([await page.evaluate(firstPaintMs), await cpuMs()]);
    measured.zoom_ms.push(await zoomMs(page, cpuMs), await zoomMs(page, cpuMs));
    await page.close();
  }
  times.push(measured);
}
await browser.close();
console.log(JSON.stringify(times));
