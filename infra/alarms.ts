import { Duration, Stack } from "aws-cdk-lib";
import * as cloudwatch from "aws-cdk-lib/aws-cloudwatch";
import { SnsAction } from "aws-cdk-lib/aws-cloudwatch-actions";
import * as iam from "aws-cdk-lib/aws-iam";
import * as sns from "aws-cdk-lib/aws-sns";
import { EmailSubscription } from "aws-cdk-lib/aws-sns-subscriptions";
import type { IQueue } from "aws-cdk-lib/aws-sqs";
import type { IStateMachine } from "aws-cdk-lib/aws-stepfunctions";
import { Construct } from "constructs";
import { METRICS_NAMESPACE, SCHEDULED_RUNS } from "../shared/hosts/aws/messages.ts";
import type { Site } from "./functions.ts";

const { ComparisonOperator, TreatMissingData } = cloudwatch;

/** With the sweep on Sunday, no weekend is this long. */
const SILENT_HOURS = 72;

/** The topic that people hear from, and alarms for what a run cannot say itself. */
export class Alarms extends Construct {
  readonly topic: sns.Topic;
  private readonly lake: string;

  constructor(scope: Construct, id: string, { name, aws }: Site) {
    super(scope, id);
    this.lake = name;
    this.topic = new sns.Topic(this, "Topic", { displayName: name, enforceSSL: true });
    if (aws.email) this.topic.addSubscription(new EmailSubscription(aws.email));
    // A topic with a policy of its own no longer lets the account's alarms publish.
    this.topic.addToResourcePolicy(
      new iam.PolicyStatement({
        principals: [new iam.ServicePrincipal("cloudwatch.amazonaws.com")],
        actions: ["sns:Publish"],
        resources: [this.topic.topicArn],
        conditions: { StringEquals: { "aws:SourceAccount": Stack.of(this).account } },
      }),
    );
  }

  watch(stateMachine: IStateMachine, deadLetters: IQueue): void {
    const period = Duration.minutes(5);
    this.alarm("RunFailed", "A run failed. Its execution in Step Functions gives the cause.", {
      metric: stateMachine.metricFailed({ period }),
    });
    this.alarm("RunTimedOut", "A run did not end within three days. The next takes up what it left.", {
      metric: stateMachine.metricTimedOut({ period }),
    });
    this.alarm("DeadLetters", "An event could not start a run. Run barlake run --stack, then purge the queue.", {
      metric: deadLetters.metricApproximateNumberOfMessagesVisible({ period }),
    });
    this.alarm("NoRun", `No scheduled run has ended for ${SILENT_HOURS} hours. See that the schedules are enabled.`, {
      metric: new cloudwatch.Metric({
        namespace: METRICS_NAMESPACE,
        metricName: SCHEDULED_RUNS,
        dimensionsMap: { service: this.lake },
        statistic: "Sum",
        period: Duration.hours(1),
      }),
      evaluationPeriods: SILENT_HOURS,
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      treatMissingData: TreatMissingData.BREACHING,
    });
  }

  private alarm(
    id: string,
    words: string,
    props: Pick<cloudwatch.AlarmProps, "metric"> & Partial<cloudwatch.AlarmProps>,
  ): void {
    const usual = { threshold: 1, evaluationPeriods: 1, treatMissingData: TreatMissingData.NOT_BREACHING };
    const alarm = new cloudwatch.Alarm(this, id, { alarmDescription: `${this.lake}: ${words}`, ...usual, ...props });
    alarm.addAlarmAction(new SnsAction(this.topic));
  }
}
