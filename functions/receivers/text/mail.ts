import { fit, jsonBytes } from '../../util/text.js';
import { fitBody, lines, type Notice, shortFacts, timeLine } from './notice.js';

/** With the rest, far inside the 256 KiB that SNS takes. */
const BODY_BYTES = 64 * 1024;
const HEADLINE_CHARACTERS = 1024;
const FACTS = 100;

/** An e-mail's plain text. */
export function mailText(notice: Notice): string {
  const paragraphs = [
    fit(notice.headline, HEADLINE_CHARACTERS),
    fitBody(notice, BODY_BYTES, { measure: jsonBytes }),
    notice.link,
    lines(...shortFacts(notice, FACTS).map((fact) => fact.join(': ')), timeLine(notice)),
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}
