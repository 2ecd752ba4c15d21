// Reads the live page into the fields that are posted: the browser's side of summarizer/html.py.

import { readBody } from "./body.js";
import { byteLength, clip, fit, publicUrl, squash, tidy, withoutSecrets, words } from "./text.js";

const meta = (selectors) =>
  selectors.map((selector) => tidy(document.querySelector(selector)?.content)).filter((text) => text)[0] || "";

/** The squashed forms in which the site is likely to sign its pages. */
const siteNames = () => {
  const host = location.hostname.replace(/^www\./, "");
  const labels = host.split(".").slice(0, -1);
  const name = labels.filter((label) => !/^(.?.?|com|org)$/.test(label)).pop();
  return [host, name, meta(RULES.meta.site)].map(squash).filter((text) => text);
};

const withoutSiteName = (title, names) => {
  const parts = title.split(RULES.titleBreak);
  const kept = parts.filter((part) => !names.includes(squash(part)));
  return (kept.length < parts.length && kept.join(" - ")) || title;
};

/** The words in one string, heaviest first. A stop word weighs NaN, whatever is added to it. */
const rankedTerms = (passages, isWanted) => {
  const weights = new Map();
  const byWeight = [];
  let stopWord = "";
  // See `frontCoded` in build.mjs.
  for (const coded of RULES.stopWords.match(/\d\D+/g)) {
    weights.set((stopWord = stopWord.slice(0, coded[0]) + coded.slice(1)), NaN);
  }
  for (const [text, , weight] of passages) {
    // Every secret has a digit or an "@", and looking for those is much quicker.
    for (const word of words(/[\d@]/.test(text) ? withoutSecrets(text) : text)) {
      if (word.length <= RULES.caps.term) weights.set(word, (weights.get(word) ?? 0) + weight);
    }
  }
  // A plural and its singular would spend the budget twice: the commoner form stands for both.
  weights.forEach((weight, word) => {
    const singular = word.slice(0, -1);
    const other = weight && word.slice(-1) === "s" && weights.get(singular);
    if (other) {
      weights.set(other < weight ? word : singular, weight + other);
      weights.set(other < weight ? singular : word, 0);
    }
  });
  weights.forEach((weight, word) => {
    if (weight && isWanted(word)) byWeight[weight] = (byWeight[weight] || "") + word + " ";
  });
  return byWeight.reverse().join("");
};

export const readPage = () => {
  const [passages, headingParts, length] = readBody();
  const names = siteNames();
  const fullTitle = withoutSiteName(tidy(document.title) || meta(RULES.meta.title), names);
  const title = clip(fullTitle, RULES.caps.title);
  const description = clip(meta(RULES.meta.description), RULES.caps.description);
  const keywords = clip(meta(RULES.meta.keywords), RULES.caps.keywords);
  const headings = fit(
    [...new Set(headingParts.map(([parts]) => tidy(parts.join(" "))))]
      .filter((heading) => !fullTitle.toLowerCase().includes(heading.toLowerCase()))
      .map((heading) => clip(heading, RULES.caps.headings)),
    RULES.caps.headings,
  );
  const spent = byteLength(title + description + keywords + headings); // as text, with a byte between them
  const budget = Math.min((length * RULES.share) | 0, RULES.caps.summary);
  const isPrivate = !!document.querySelector(RULES.private) || undefined; // JSON leaves undefined out
  const isWanted = (term) => !names.includes(term) || words(fullTitle).includes(term);
  return {
    url: publicUrl(location.href),
    referrer: publicUrl(document.referrer),
    lang: clip(tidy(document.documentElement.lang), RULES.caps.lang),
    title,
    description,
    keywords,
    headings,
    terms: words(clip(rankedTerms(isPrivate ? [] : passages, isWanted), Math.max(budget - spent, RULES.caps.termsFloor))),
    private: isPrivate,
  };
};
