import { expect, test, vi } from 'vitest';
import { waitUntil } from './wait.ts';

test('returns the first truthy result of an asynchronous condition', async () => {
  let callCount = 0;
  expect(await waitUntil(async () => ++callCount >= 3 && callCount, { intervalMs: 1 })).toBe(3);
});

test('returns undefined when the condition is still falsy after timeoutMs', async () => {
  expect(await waitUntil(() => false, { intervalMs: 1, timeoutMs: 5 })).toBeUndefined();
});

test('subscribes to the source in the same tick as a synchronous evaluation', async () => {
  const source = { waitForChange: vi.fn(async () => {}) };
  const result = waitUntil(() => source.waitForChange.mock.calls.length > 0, { source });
  expect(source.waitForChange).toHaveBeenCalledOnce();
  expect(await result).toBe(true);
});

test('rejects with the abort reason without evaluating the condition again', async () => {
  const controller = new AbortController();
  const condition = vi.fn(() => void controller.abort(new Error('cancelled')));
  await expect(waitUntil(condition, { intervalMs: 1, signal: controller.signal })).rejects.toThrow('cancelled');
  expect(condition).toHaveBeenCalledOnce();
});
