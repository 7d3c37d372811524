import { AlertpostError } from '../contract/api/errors.js';

/** For a change to what only a deployment may change. */
export function declaredError(what: 'Destination' | 'Source' | 'Inhibition', id: string): AlertpostError {
  return new AlertpostError(
    'conflict',
    `${what} "${id}" is declared in CDK or in the configuration file. Change it there`,
  );
}
