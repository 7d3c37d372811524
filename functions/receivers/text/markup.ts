// A zero-width space breaks a piece of markup, and needs no escape to be shown.

/** Breaks Markdown's links, tags and mentions. */
export function defuseMarkdown(text: string): string {
  return text.replace(/\](?=[([:])|<(?=[@#/:!a-z])|@(?=everyone|here)/gi, '$&\u200b');
}

/** For a chat in which a bare @name is a mention. An e-mail address is left as it is. */
export function defuseNames(text: string): string {
  return text.replace(/(?<![a-z\d])@(?=\w)/gi, '@\u200b');
}

export function escapeHtml(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
