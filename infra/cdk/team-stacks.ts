import { Resource, Stack } from 'aws-cdk-lib';
import type { IGrantable } from 'aws-cdk-lib/aws-iam';
import { Construct, type IConstruct } from 'constructs';

/** The stack that is deployed with it. */
function topStackOf(construct: IConstruct): Stack {
  const stack = Stack.of(construct);
  return stack.nestedStackParent ? topStackOf(stack.nestedStackParent) : stack;
}

/**
 * The stacks that depend on the construct's, which therefore cannot refer to them. CDK finds references only after
 * the last resource has been added, so this knows of our own grants and of explicit dependencies alone.
 */
export class TeamStacks {
  readonly #home: Stack;
  readonly #granted = new Set<Stack>();

  constructor(scope: Construct) {
    this.#home = topStackOf(scope);
  }

  noteGrant(grantee: IGrantable): void {
    for (const one of [grantee, grantee.grantPrincipal])
      if (Construct.isConstruct(one)) this.#granted.add(topStackOf(one));
  }

  /** The team's stack that makes this resource, if one does. */
  ownerOf(resource: IConstruct): Stack | undefined {
    return Resource.isOwnedResource(resource) && this.#isTeam(topStackOf(resource))
      ? Stack.of(resource)
      : undefined;
  }

  #isTeam(stack: Stack): boolean {
    if (stack === this.#home) return false;
    const needed = [...stack.dependencies, ...stack.node.dependencies.map(topStackOf)];
    return (
      this.#granted.has(stack) ||
      needed.some((other) => other === this.#home || (other !== stack && this.#isTeam(other)))
    );
  }
}
