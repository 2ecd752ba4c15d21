// Words, byte caps and scrubbing: the browser's side of summarizer/text.py and summarizer/urls.py.

export const byteLength = (text) => new TextEncoder().encode(text).length;
export const withoutSecrets = (text) => text.replace(RULES.secret, "");
export const tidy = (text = "") => withoutSecrets(text).replace(RULES.space, " ").trim();
export const words = (text) => text.toLowerCase().match(RULES.word) || [];

/** "The Daily Planet" and "dailyplanet" compare equal. */
export const squash = (name = "") => name.toLowerCase().replace(/^the |[^a-zß-\u1fff\u3040-\ud7ff0-9]/g, "");

/** At most `cap` bytes, ending at a space where the text has one. */
export const clip = (text, cap) => {
  const read = new TextEncoder().encodeInto(text, new Uint8Array(cap)).read;
  const space = read < text.length && text.lastIndexOf(" ", read);
  return text.slice(0, space > 0 ? space : read);
};

/** The leading items that fit in `cap` bytes, with a byte between them. */
export const fit = (items, cap) => items.filter((item) => (cap -= byteLength(item) + 1) > -2);

/** The address less its credentials, query, fragment and anything in its path that looks private. */
export const publicUrl = (address) =>
  /^https?:/.test(address)
    ? new URL(address).origin + clip(withoutSecrets(new URL(address).pathname.split(";")[0]), RULES.caps.url)
    : "";
