import { Document, isPair, isSeq, type Scalar, visit, type YAMLMap } from 'yaml';
import { problemWithPlain } from '../yaml.js';

const MAX_FLOW_CHARACTERS = 70;
/** The document, and a mapping and a pair each for the section and the id. */
const ENTRY_DEPTH = 5;
const SECOND_TREE =
  ' The same tree, for alerts without the label severity. Change both, or delete this one and the match above.';

type Section = [id: string, fields: object][];

/** Text that a terminal could act on is in double quotes, where any character can be escaped. */
export function printConfig(sections: { destinations: Section } & Record<string, Section>): string {
  const given = Object.entries(sections).filter(([, entries]) => entries.length > 0);
  const document = new Document(new Map(given.map(([name, entries]) => [name, new Map(entries)])), {
    aliasDuplicateObjects: false,
    compat: 'yaml-1.1',
  });
  visit(document, {
    Scalar(_, node) {
      const text = String(node.value);
      if (/[\p{C}\p{Zl}\p{Zp}]/u.test(text) || problemWithPlain(text)) node.type = 'QUOTE_DOUBLE';
    },
    Collection(_, node, path) {
      const isRule = [path.at(-1), path.at(-2)].some((step) => isPair(step) && String(step.key) === 'rules');
      node.flow = path.length > ENTRY_DEPTH && !isRule && JSON.stringify(node).length <= MAX_FLOW_CHARACTERS;
    },
  });
  for (const { key } of (document.contents as YAMLMap<Scalar>).items.slice(1)) key.spaceBefore = true;
  const trees = document.getIn(['destinations', sections.destinations[0]?.[0], 'rules']);
  if (isSeq<YAMLMap>(trees) && trees.items[1]) trees.items[1].commentBefore = SECOND_TREE;
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}
