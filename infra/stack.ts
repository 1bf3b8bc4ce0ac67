import { Stack, type StackProps } from "aws-cdk-lib";
import type { Construct } from "constructs";
import { Barlake, type BarlakeProps } from "./barlake.ts";

/** By this, `barlake deploy` knows a stack for its own. */
export const DESCRIPTION = "barlake: a market-data lake";

/** A stack that holds one lake and nothing else: what `barlake deploy` deploys. */
export class BarlakeStack extends Stack {
  readonly lake: Barlake;

  constructor(scope: Construct, id: string, props: StackProps & BarlakeProps) {
    super(scope, id, { description: DESCRIPTION, analyticsReporting: false, ...props });
    this.lake = new Barlake(this, "Lake", props);
  }
}
