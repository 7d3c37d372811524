import { CfnOutput, CustomResource, Duration, Lazy, Stack } from 'aws-cdk-lib';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import type { DestinationRecord } from '../../functions/contract/api/destination.js';
import type { Inhibition } from '../../functions/contract/api/inhibition.js';
import type { Teams } from '../../functions/contract/api/ownership.js';
import type { DeclaredSource } from '../../functions/contract/api/source.js';
import { OUTPUT_DECLARATIONS, outputName } from '../../functions/contract/stack/environment.js';

/** One custom resource for all that one stack declares, so that those can name each other in any order. */
export class DeclaredSet extends Construct {
  readonly destinations: DestinationRecord[] = [];
  readonly sources: DeclaredSource[] = [];
  readonly inhibitions: Inhibition[] = [];
  /** The name of its stack, unless that is the construct's own. */
  readonly owner?: string;
  readonly #teams: Teams = { destinations: [], sources: [] };
  readonly #expected = new Map<string, DestinationRecord>();

  constructor(scope: Construct, id: string, provision: IFunction) {
    super(scope, id);
    const { destinations, sources, inhibitions } = this;
    const stack = Stack.of(this);
    // The construct's stack cannot refer to a nested stack's name, which is known only at deployment.
    if (stack !== Stack.of(provision)) this.owner = stack.nested ? stack.node.path : stack.stackName;
    const later = (value: () => object | undefined): string =>
      Lazy.uncachedString({ produce: () => value() && stack.toJsonString(value()) });
    new CustomResource(this, 'Resource', {
      resourceType: 'Custom::AlertpostDestinations',
      serviceToken: provision.functionArn,
      // Enough for Lambda's three tries. By default, a function that cannot answer holds the stack for an hour.
      serviceTimeout: Duration.minutes(10),
      properties: {
        Destinations: later(() => destinations),
        Sources: later(() => (sources.length > 0 ? sources : undefined)),
        Inhibitions: later(() => (inhibitions.length > 0 ? inhibitions : undefined)),
        Expected: later(() => (this.#expected.size > 0 ? [...this.#expected.values()] : undefined)),
        Teams: later(() => (Object.values(this.#teams).flat().length > 0 ? this.#teams : undefined)),
        Owner: this.owner,
      },
    });
    if (this.node.tryGetContext(OUTPUT_DECLARATIONS))
      new CfnOutput(this, outputName('declarations'), {
        value: later(() => ({ destinations, sources, inhibitions })),
      });
  }

  /** Notes which team's stack declares this id, so that a move there deletes nothing. */
  assign(kind: keyof Teams, id: string, owner: string): void {
    this.#teams[kind].push([id, owner]);
  }

  /** Notes that another stack declares this destination, and may be deployed later. */
  expect({ id, service, teamId, rules }: DestinationRecord['definition']): void {
    this.#expected.set(id, { definition: { id, service, teamId, rules } });
  }
}
