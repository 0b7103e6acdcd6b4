export const SCHEMA_FILE = 'lockgate.schema.json';

export function startingSuite(project: string): string {
  return `# yaml-language-server: $schema=./${SCHEMA_FILE}
# The gates that a release must pass. \`lockgate publish\` signs this file and puts it in force.
project: ${JSON.stringify(project)}

# Where the API Worker is deployed. Without this, commands talk to \`lockgate dev\`.
# url: https://lockgate.example.workers.dev

valid_for: 90d # how long the suite lasts; \`lockgate renew suite\` extends it
freshness: 7d # how long evidence approves, from its oldest observation
rollback_window: 14d # how long a release stays approved once another has replaced it
retention: 90d # how long an unpromoted release keeps its bulk evidence from \`lockgate prune\`

# Events that start releases, and where decisions and alerts go. \`lockgate secret NAME\` makes a secret.
# webhooks:
#   - { name: github, kind: github, repository: acme/model, secret: WEBHOOK_GITHUB }
# notifications:
#   - { name: team, format: slack, url: { secret: WEBHOOK_SLACK_URL } }

gates:
  - name: safety
    kind: multilingual
    corpus: prompts.csv # columns prompt, locale and label; or a case manifest
    # policy: policy.json # without it, publish writes safety.policy.json for you to edit
    # classifier: qwen3guard # a preset or a mapping; without it, the specification's format
    # untested: { unsupported: WHY, mixed: WHY } # if the corpus has no such segment
    endpoints:
      candidate:
        # {version} and {digest} are filled from the release.
        url: https://classifier.example.com/{version}/classify
        path: production # or stand-in, if production traffic takes another path
        # headers:
        #   authorization: { secret: ENDPOINT_API_KEY, prefix: "Bearer " }
    limits:
      concurrency: 16
`;
}
