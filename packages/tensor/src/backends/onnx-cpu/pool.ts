// Worker threads, started on first use and shared by all programs. Idle ones do not keep the process alive.
import { once } from 'node:events';
import { MessageChannel, Worker } from 'node:worker_threads';
import { loadRuntime, openSession, type Session, type SessionPlan } from './session.js';
import type { Request } from './worker.js';

const SCRIPT = new URL('../../../dist/backends/onnx-cpu/worker.js', import.meta.url);
const workers: Worker[] = [];

function startWorker(): Worker {
  // The parent's own flags, such as --eval or a loader, mean nothing to this script.
  const worker = new Worker(SCRIPT, { execArgv: [] });
  worker.unref();
  return worker;
}

async function openWorkerSession(plan: SessionPlan, index: number): Promise<Session> {
  const { port1: port, port2 } = new MessageChannel();
  (workers[index] ??= startWorker()).postMessage({ plan, port: port2 }, [port2]);
  const ask = async (request: Request) => {
    port.postMessage(request);
    const [error] = (await once(port, 'message')) as [Error | undefined];
    if (error) throw error;
  };
  await ask('open');
  return { run: () => ask('run'), close: () => ask('close').finally(() => port.close()) };
}

/** One session on this thread, and the rest on workers. */
export async function openSessions(plan: SessionPlan, count: number): Promise<Session[]> {
  await loadRuntime();
  const others = Array.from({ length: count - 1 }, (_, index) => openWorkerSession(plan, index));
  return Promise.all([...others, openSession(plan)]);
}
