import type { Output } from '@aws-sdk/client-cloudformation';
import { declare, type ProvisionConfig, storesOf } from '../../functions/provision/declare.js';
import { valuesOf } from '../cli/target.js';

/**
 * LocalStack's community edition skips custom resources without an error, so this does what ours would have done.
 * It returns how many destinations, sources and inhibitions are declared.
 */
export async function saveDeclared(config: ProvisionConfig, outputs: readonly Output[]): Promise<number> {
  const [declared = '{}'] = valuesOf(outputs, 'declarations');
  const { destinations = [], sources = [], inhibitions = [] } = JSON.parse(declared);
  await declare(storesOf(config), { destinations, sources, inhibitions });
  return destinations.length + sources.length + inhibitions.length;
}
