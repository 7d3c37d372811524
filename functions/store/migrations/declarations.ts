import { MARK } from '../../contract/stack/property.js';

/** A stack's declarations were a list in JSON. CloudFormation hands those over again when it rolls an upgrade back. */
export function migrateDeclarations(property: unknown): unknown {
  return typeof property === 'string' && !property.startsWith(MARK) ? MARK + property : property;
}
