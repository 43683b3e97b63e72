// Reads the report on testdata/page.txtar in a real browser. page_test.go makes it and one on a single package, and names the browser.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

const { PAGE, SINGLE, BROWSER, PROGRAM, PIVERIFY_TEST_SCREENSHOTS: pictures } = process.env;
const { launch } = createRequire(new URL("../.ci/js/", import.meta.url))("puppeteer-core");
// Chromium's sandbox starts neither as root nor on GitHub's Ubuntu, and the page is the test's own.
const args = BROWSER === "chrome" ? ["--no-sandbox", "--disable-gpu", "--disable-quic", "--disable-component-update"] : [];
const browser = await launch({ browser: BROWSER, executablePath: PROGRAM, args, timeout: 300_000, protocolTimeout: 300_000 });
after(() => browser.close());

async function open(hash = "", width = 1100) {
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  await page.setViewport({ width, height: 900 });
  await page.goto(pathToFileURL(PAGE).href + hash);
  return page;
}

/** Returns the texts of the elements that match and that a reader can see. */
const visible = (page, selector) => page.$$eval(selector, (all) => all.filter((part) => part.checkVisibility()).map((part) => part.innerText));
const colourOf = (page, selector, property) => page.$eval(selector, (part, name) => getComputedStyle(part)[name], property);
const unfold = (page) => page.$$eval("details", (all) => all.forEach((part) => (part.open = true)));

/** Returns the selector of the finding that has a text. */
async function finding(page, text) {
  return `#${await page.$$eval(".finding", (all, text) => all.find((part) => part.querySelector("p").textContent.includes(text)).id, text)}`;
}

async function tabTo(page, selector) {
  for (let presses = 0; !(await page.$eval(selector, (part) => part === document.activeElement)); presses++) {
    assert.ok(presses < 100, `Tab does not reach ${selector}`);
    await page.keyboard.press("Tab");
  }
}

test("a finding opens with the step that failed and its screen", async () => {
  const page = await open();
  const show = await finding(page, "/show threw");
  const steps = await visible(page, `${show} .step`);
  assert.equal(steps.length, 1);
  assert.match(steps[0], /\/show[^]*reading 'join'[^]*alarm/);
  const alarm = await page.$$eval(`${show} .screen i`, (all) => getComputedStyle(all.findLast((part) => part.textContent.includes("alarm"))).color);
  assert.equal(alarm, "rgb(255, 0, 0)");
  const noisy = await finding(page, "writes over");
  assert.notEqual(await colourOf(page, `${noisy} dd.warning`, "backgroundColor"), await colourOf(page, `${show} dd.failed`, "backgroundColor"));
});

test("requests are folded, each a change from the one before", async () => {
  const page = await open();
  const lists = await finding(page, '"lists"');
  const summaries = await visible(page, `${lists} .request > summary`);
  assert.match(summaries[0], /^the system prompt, \d+ messages, \d+ tools$/);
  assert.equal(summaries[1], "2 new messages");
  assert.deepEqual(await visible(page, `${lists} .request samp`), []);
  await unfold(page);
  assert.match((await visible(page, `${lists} .failure > .step .request`))[0], /Be strict\.[^]*Again\.[^]*deploy: Deploys/);
  assert.ok((await visible(page, ".request samp")).some((text) => /^\+Be strict\.$/m.test(text)));
});

test("a long result opens whole, and so does what an expectation looked at", async () => {
  const page = await open();
  const lists = await finding(page, '"lists"');
  const seen = async () => (await visible(page, `${lists} samp`)).filter((text) => text.includes("row 150 of")).length;
  assert.equal(await seen(), 0);
  await page.click(`${lists} .failure > .step dd > .rest > summary`);
  await page.click(`${lists} .whole > summary`);
  assert.equal(await seen(), 2);
});

test("what did not run has its reason, and ignored findings theirs", async () => {
  const page = await open();
  assert.match((await visible(page, "#p0 .unreached"))[0], /tool deploy\s+never ran: the config skips it[^]*functions in index.ts\s+for lack of/);
  await unfold(page);
  assert.match((await visible(page, await finding(page, "/early")))[0], /Ignored: only before the first sync/);
});

test("the source is marked down to the block", async () => {
  const page = await open();
  const marks = await page.$$eval("#p0f0 mark", (all) => all.map((mark) => mark.textContent.trim()));
  assert.deepEqual(marks.slice(0, 9), [
    "function unused() {", "return `</script><script>top.hacked=1</script>", "not indented`;", "}",
    'async () => text("never deployed")', "{", 'return text("never empty");', "}", '"never taken"',
  ]);
});

test("a finding, a step and a line each have a link that opens it", async () => {
  let page = await open();
  const show = await finding(page, "/show threw");
  const links = await page.$$eval(`${show} h4 a, ${show} .failure > .step > a`, (all) => all.map((link) => link.hash));
  for (const [i, text] of ['JSON.parse("{}").items.join();', "/show threw", "reading 'join'"].entries()) {
    page = await open(links[i]);
    assert.ok((await visible(page, ".linked"))[0].includes(text), links[i]);
    assert.ok(await page.$eval(".linked", (part) => part.getBoundingClientRect().top > -1 && part.getBoundingClientRect().top < innerHeight), links[i]);
  }
});

test("the keyboard alone copies a repeat, and goes from a finding to a line's link", async () => {
  const page = await open();
  const show = await finding(page, "/show threw");
  await tabTo(page, `${show} button`);
  await page.keyboard.press("Enter");
  await page.waitForFunction((button) => document.querySelector(button).textContent === "Copied", {}, `${show} button`);
  await page.focus("input");
  await page.keyboard.down("Control");
  await page.keyboard.press("v");
  await page.keyboard.up("Control");
  await page.waitForFunction(() => /sealed: true.*when: \/show/.test(document.querySelector("input").value));

  await page.goto("about:blank");
  await page.goto(pathToFileURL(PAGE).href);
  await tabTo(page, `${show} h4 b a`);
  await page.keyboard.press("Enter");
  await page.waitForSelector("#p0f0L24.linked");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.waitForSelector("#p0f0L25.linked");
});

test("packages are filtered by text and by status", async () => {
  const page = await open();
  await page.type("input", "SCREEN-NOISE loud");
  assert.equal((await visible(page, ".package > summary, .matrix a")).filter((text) => text.includes("pi-loud")).length, 2);
  assert.deepEqual(await visible(page, "output"), ["1 of 3 packages"]);
  await page.$eval("input", (input) => (input.value = ""));
  await page.select("select", "passed");
  assert.deepEqual(await visible(page, ".matrix a"), ["pi-words 1.0.0"]);
});

test("a page on one package shows it, with no filter", async () => {
  const page = await open();
  await page.goto(pathToFileURL(SINGLE).href);
  assert.deepEqual(await visible(page, "input, .matrix a, .package h3"), ["pi-words 1.0.0", "What ran"]);
});

test("neither an advisory Pi nor a call that was rightly blocked is red", async () => {
  const page = await open();
  await unfold(page);
  const red = await colourOf(page, "h1 .mark", "color");
  const ground = await colourOf(page, "dd.failed", "backgroundColor");
  const parts = await page.$$eval("#p1 *, .matrix tr:nth-child(3) *", (all) => all.map((part) => getComputedStyle(part)).map((style) => [style.color, style.borderLeftColor, style.backgroundColor]));
  assert.match((await visible(page, "#p1"))[0], /isProjectTrusted[^]*blocked: Not that\./);
  assert.deepEqual(parts.flat().filter((colour) => colour === red || colour === ground), []);
});

test("nothing is cut off at 375 px", async () => {
  const page = await open("", 375);
  await unfold(page);
  const cut = await page.$$eval("main *:not(pre, pre *)", (all) =>
    all.filter((part) => part.getBoundingClientRect().right > innerWidth || (part.matches("summary, td, th, dd") && part.scrollWidth > part.clientWidth + 1)).map((part) => part.outerHTML.slice(0, 80)),
  );
  assert.deepEqual(cut, []);
  assert.match((await visible(page, ".matrix tr"))[1], /Pi 0\.74\.2/);
});

test("a package's text stays text, and its secrets stay out", async () => {
  const page = await open();
  assert.equal(await page.$$eval("img, script, link, iframe", (all) => all.length), 1);
  assert.equal(await page.evaluate(() => window.hacked), undefined);
  const text = await page.$eval("body", (body) => body.textContent);
  assert.ok(text.includes("<img src=x onerror=top.hacked=1>") && !text.includes("cret-value"));
});

// Only Chromium can be told which scheme the system has.
test("text has enough contrast in light and in dark", { skip: BROWSER !== "chrome" }, async () => {
  const page = await open();
  const grounds = [];
  for (const value of ["light", "dark"]) {
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
    grounds.push(await colourOf(page, "body", "backgroundColor"));
    const faint = await page.$$eval("main *:not(.screen, .screen *, meter, option)", (all) => {
      const light = (colour) => colour.match(/\d+/g).slice(0, 3).reduce((sum, part, i) => sum + [0.2126, 0.7152, 0.0722][i] * (part / 255) ** 2.2, 0.05);
      const ground = (part) => (getComputedStyle(part).backgroundColor.startsWith("rgba") ? ground(part.parentElement) : getComputedStyle(part).backgroundColor);
      const contrast = (part) => Math.max(light(getComputedStyle(part).color) / light(ground(part)), light(ground(part)) / light(getComputedStyle(part).color));
      return all.filter((part) => contrast(part) < 4.5).map((part) => part.outerHTML.slice(0, 80));
    });
    assert.deepEqual(faint, [], value);
    if (pictures) await page.screenshot({ path: join(pictures, `${value}.png`), fullPage: true });
  }
  assert.notEqual(grounds[0], grounds[1]);
});

if (pictures) {
  mkdirSync(pictures, { recursive: true });
  copyFileSync(PAGE, join(pictures, "report.html"));
}
