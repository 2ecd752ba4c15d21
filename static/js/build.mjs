// Builds the served scripts from src/ and summarizer/rules.json. With --check, fails if they are out of date.
import { readFile, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build, transform } from "esbuild";
import { minify } from "terser";

const SCRIPTS = ["tag.js", "topics.js"];
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const rules = JSON.parse(await readFile(here("../../summarizer/rules.json"), "utf8"));

/** Each word as the number of letters shared with the last, then the rest: "0about3ve". It gzips small. */
function frontCoded(words) {
  const coded = words.sort().map((word, index) => {
    let shared = 0;
    while (shared < Math.min(word.length - 1, 9) && word[shared] === words[index - 1]?.[shared]) shared++;
    return shared + word.slice(shared);
  });
  return coded.join("");
}

// A page is read with cold code, so patterns are few and keep to one case: compiling them is much of the work.
const compiled = {
  ...rules,
  stopWords: frontCoded(rules.stopWords.split(" ")),
  unread: `${rules.unreadTags},${rules.unread},:read-write`, // editable, by attribute or in design mode
  furnitureNames: new RegExp(rules.furnitureNames),
  word: new RegExp(rules.word, "g"),
  space: new RegExp(rules.space, "g"),
  secret: new RegExp(rules.secret, "g"),
  titleBreak: new RegExp(rules.titleBreak),
};

/** Each `RULES.a.b` becomes its value, so the scripts don't carry the rules' names. */
function inlineRules(source) {
  return source.replace(/\bRULES((?:\.\w+)+)/g, (_, path) => {
    const keys = path.slice(1).split(".");
    let value = compiled;
    while (value?.constructor === Object) value = value[keys.shift()];
    if (value === undefined) throw new Error(`rules.json has no ${path}`);
    return [`(${value instanceof RegExp ? value : JSON.stringify(value)})`, ...keys].join(".");
  });
}

const loaders = {
  name: "rules and styles",
  setup({ onLoad }) {
    onLoad({ filter: /\.js$/ }, async ({ path }) => ({ contents: inlineRules(await readFile(path, "utf8")) }));
    onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await transform(await readFile(path, "utf8"), { loader: "css", minify: true });
      return { contents: code.trim().replaceAll(", ", ","), loader: "text" };
    });
  },
};

async function built(name) {
  const { outputFiles } = await build({
    entryPoints: [here(`src/${name}`)],
    bundle: true,
    format: "esm",
    minifySyntax: true,
    charset: "utf8",
    plugins: [loaders],
    write: false,
  });
  const { code } = await minify(outputFiles[0].text, {
    ecma: 2021,
    module: true,
    compress: {
      passes: 3,
      inline: 1,
      booleans_as_integers: true, // so a literal `true` must never be sent as JSON
      unsafe: true,
      unsafe_arrows: true,
      unsafe_comps: true,
      pure_getters: true,
    },
  });
  // With this hint Chromium compiles it all as it downloads, off the main thread, not each function when called.
  return `//# allFunctionsCalledOnLoad\n(()=>{${code}})()`;
}

for (const name of SCRIPTS) {
  const code = await built(name);
  if (!process.argv.includes("--check")) {
    await writeFile(here(name), code);
    console.log(`${name}: ${gzipSync(code).length} bytes gzipped`);
  } else if (code !== (await readFile(here(name), "utf8"))) {
    console.error(`static/js/${name} is out of date: run "npm run build"`);
    process.exitCode = 1;
  }
}
