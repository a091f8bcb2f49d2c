// Opens a flame graph in Chromium, takes the steps given as JSON, and prints what a user would see
// at the start and after each. Usage: node flame.js CHROMIUM FILE CONTEXT-OPTIONS STEPS
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [executablePath, file, options, steps] = process.argv.slice(2);

function look() {
  const shown = (element) => element.checkVisibility() && element.getBoundingClientRect().width > 0;
  const frames = [...document.querySelectorAll(".frame")].filter(shown).map((frame) => {
    const { x, y, width } = frame.querySelector("rect").getBoundingClientRect();
    const label = frame.querySelector("text");
    const { fill, fillOpacity } = getComputedStyle(frame.querySelector("rect"));
    const fits = label.getComputedTextLength() <= width;
    return { label: label.textContent, x, y, width, fits, paint: `${fill} ${fillOpacity}` };
  });
  const details = document.querySelector("#details");
  return {
    frames,
    details: shown(details) ? [...details.children].map((line) => line.textContent) : null,
    matched: document.querySelector("#matched").textContent,
    hasControls: shown(document.querySelector("#search")),
    background: getComputedStyle(document.querySelector(".page")).fill,
    tags: [...new Set([...document.querySelectorAll("*")].map((element) => element.localName))],
  };
}

const browser = await chromium.launch({ executablePath });
const page = await browser.newPage(JSON.parse(options));
const url = pathToFileURL(file).href;
const problems = [];
page.on("pageerror", (error) => problems.push(error.message));
page.on("request", (request) => request.url() === url || problems.push(request.url()));
page.on("dialog", (dialog) => problems.push(dialog.message()) && dialog.dismiss());

async function centreOf(label) {
  const { x, y, width } = (await page.evaluate(look)).frames.find((frame) => frame.label === label);
  return [x + width / 2, y + 5];
}

const actions = {
  hover: async (label) => page.mouse.move(...(await centreOf(label))),
  click: async (label) => page.mouse.click(...(await centreOf(label))),
  button: (name) => page.locator("button", { hasText: name }).click(),
  press: (key) => page.keyboard.press(key),
  type: (text) => page.keyboard.type(text),
  resize: async (width) => {
    await page.setViewportSize({ width, height: 600 });
    await page.evaluate(() => new Promise(requestAnimationFrame));
  },
};

await page.goto(url);
const views = [await page.evaluate(look)];
for (const [action, argument] of JSON.parse(steps)) {
  await actions[action](argument);
  views.push(await page.evaluate(look));
}
await browser.close();
console.log(JSON.stringify({ problems, views }));
