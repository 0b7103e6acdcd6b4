import { afterAll, expect, test, vi } from 'vitest';
import { follow } from '../../src/cli/releases/follow.ts';
import { candidateOf, deploy, safetyGate } from '../support/deployment.ts';
import { serveClassifier } from '../support/servers.ts';

const deployment = await deploy();
afterAll(deployment.stop);

test('with no terminal, a release is followed in silence but for one line while it waits for its version', async () => {
  const [project, classifier] = [await deployment.project(), await serveClassifier()];
  const { client } = project;
  await project.publish({ gates: [safetyGate(classifier)] });
  classifier.reports = () => 'old';
  await client.call('submit', { id: 'r', body: candidateOf('r') });
  const progress = async () => (await client.call('getRelease', { id: 'r' })).gates[0].progress;
  await expect.poll(progress, { timeout: 60_000 }).toMatchObject({ awaits_version: true });

  const written = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  function until({ stage }) {
    classifier.reports = (version) => version;
    return stage === 'decided';
  }
  expect((await follow(client, 'r', { until })).state).toBe('approved');
  expect(written.mock.calls).toEqual([[expect.stringContaining('safety: waiting for version r')]]);
});
