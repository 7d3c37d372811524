import { fit } from '../../util/text.js';
import { type ChatSettings, digestText, isPage, mentionsFor, plainText, replyText } from '../text/chat.js';
import { colourOf } from '../text/colour.js';
import { mapLinks } from '../text/links.js';
import { asTyped, defuseMarkdown, defuseNames, escapeHtml } from '../text/markup.js';
import { dotted, factsLine, fitBody, lines, type Notice, timeLine } from '../text/notice.js';

// https://api.slack.com/reference/block-kit/blocks
const HEADER_CHARACTERS = 150;
const SECTION_CHARACTERS = 3000;
const TEXT_CHARACTERS = 4000;
/** `chat.update` counts `text` in bytes, where `chat.postMessage` counts characters. */
const TEXT_BYTES = 4000;
const HEADLINE_CHARACTERS = 300;
const HEADLINE_BYTES = 450;
/** With the headline and ten mentions, it leaves room in `text` for some of the body. */
const LINK_CHARACTERS = 2100;

const measure = Buffer.byteLength;
const marked = (link: string): string => `<${escapeHtml(link)}>`;
const defuse = (text: string): string => defuseNames(defuseMarkdown(escapeHtml(text)));

/** For a block. It is `verbatim`, so a URL is a link only if it is marked as one. */
function inBlock(text: string): string {
  return mapLinks(asTyped(text), escapeHtml, marked);
}

/** For the fields that Mattermost and Rocket.Chat show too. They read Markdown, and ping on a bare @name. */
function inText(text: string): string {
  return mapLinks(asTyped(text), defuse, marked);
}

/** For a workflow, which would show an entity as it is written. */
function inVariable(text: string): string {
  return defuseMarkdown(mapLinks(text, defuseNames, String));
}

// Without `verbatim`, Slack turns a bare @channel into a mention.
function markdown(text: string, verbatim = true): object {
  return { type: 'mrkdwn', text, verbatim };
}

function header(text: string): object {
  return {
    type: 'header',
    text: { type: 'plain_text', text: fit(text, HEADER_CHARACTERS, { encode: escapeHtml }), emoji: false },
  };
}

function sections(texts: readonly string[], verbatim?: boolean): object[] {
  return texts
    .filter((text) => text.trim())
    .map((text) => ({ type: 'section', text: markdown(text, verbatim) }));
}

/** Slack shows the blocks, and `text` in a notification. Those that know no blocks show `text`. Both show the attachment. */
export function richMessage(notice: Notice, mentions: readonly string[], isTrusted = false): object {
  const link = notice.link && `<${escapeHtml(notice.link)}|Open the alert>`;
  const ping = mentions.join(' ');
  // Escaping can make a link too long.
  const [shown, button] =
    link && link.length > LINK_CHARACTERS ? [{ ...notice, linkText: notice.link }] : [notice, link];
  const head = [ping, fit(notice.headline, HEADLINE_BYTES, { encode: inText, measure })]
    .filter(Boolean)
    .join(' ');
  const foot = dotted([button, timeLine(notice)]);
  const options = { encode: inText, encodeLink: escapeHtml, isTrusted };
  const body = fitBody(shown, TEXT_BYTES - measure(head + foot) - 2, { ...options, measure });
  // Slack finds the URLs in a template's own text only where it finds bare @names too, so the alert's are defused.
  const section = fitBody(shown, SECTION_CHARACTERS, {
    ...options,
    encode: notice.pieces ? inText : inBlock,
  });
  const localTime = (began: Date, utc: string): string =>
    `<!date^${Math.floor(began.getTime() / 1000)}^{date_short} {time}|${utc}>`;
  const context = [button, timeLine(notice, localTime)].flatMap((text) => (text ? markdown(text) : []));
  return {
    text: lines(head, body, foot),
    blocks: [
      header(notice.headline),
      ...sections([section], !isTrusted && !notice.pieces),
      ...sections([ping]),
      ...(context.length > 0 ? [{ type: 'context', elements: context }] : []),
    ],
    attachments: [
      { color: colourOf(notice).hex, text: fit(factsLine(notice), SECTION_CHARACTERS, { encode: inText }) },
    ],
  };
}

/** It marks no link, since a link may be what was refused. */
export function plainMessage(notice: Notice, mentions: readonly string[]): object {
  const ping = mentions.join(' ');
  const encode = (text: string): string => defuse(asTyped(text));
  return { text: lines(ping, plainText(notice, TEXT_BYTES - measure(ping) - 1, { encode, measure })) };
}

export function replyMessage(notice: Notice, mentions: readonly string[]): object {
  const text = replyText(notice, SECTION_CHARACTERS / 2, inText);
  return { text: [...mentions, text].join(' '), reply_broadcast: isPage(notice) };
}

export function digestMessage(notices: readonly Notice[], settings: ChatSettings): object | undefined {
  const digest = digestText(notices);
  const ping = mentionsFor(notices, settings).join(' ');
  const all = digest.lines.map(inText);
  const text = lines(digest.headline, ...all, ping);
  if (text.length > TEXT_CHARACTERS || all.some(({ length }) => length > SECTION_CHARACTERS))
    return undefined;
  const parts: string[] = [];
  for (const line of all) {
    const joined = `${parts.at(-1)}\n${line}`;
    if (parts.length > 0 && joined.length <= SECTION_CHARACTERS) parts[parts.length - 1] = joined;
    else parts.push(line);
  }
  return { text, blocks: [header(digest.headline), ...sections([...parts, ping])] };
}

/** A workflow takes flat text, and fails without a variable that it declares. So all are always there. */
export function triggerVariables(notice: Notice, mentions: readonly string[], isTrusted = false): object {
  const encode = inVariable;
  const short = (text: string): string => fit(text, HEADLINE_CHARACTERS, { encode });
  const body = fitBody(notice, SECTION_CHARACTERS, { encode, isTrusted });
  return {
    text: short(notice.headline),
    title: short(notice.title),
    body,
    link: notice.link ?? '',
    state: notice.state,
    severity: notice.severity,
    group: short(notice.group),
    labels: fit(factsLine(notice), SECTION_CHARACTERS, { encode }),
    time: timeLine(notice),
    mention: mentions.join(' '),
  };
}

export function triggerDigest(notices: readonly Notice[], settings: ChatSettings): object | undefined {
  const { headline, state, severity, lines: all } = digestText(notices);
  const body = all.join('\n');
  const notice: Notice = {
    state,
    severity,
    change: 'new',
    joined: 0,
    title: headline,
    headline,
    body,
    group: '',
    facts: [],
    pairs: [],
    tag: '',
  };
  return inVariable(body).length <= SECTION_CHARACTERS
    ? triggerVariables(notice, mentionsFor(notices, settings))
    : undefined;
}
