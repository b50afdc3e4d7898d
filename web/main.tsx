import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { convertErrorToProblem } from '../src/contracts/errors.ts';
import { queryClient } from './api/query-client.ts';
import { subscribeToEvents } from './api/event-stream.ts';
import { applyStreamMessage } from './api/invalidation.ts';
import { SESSION_QUERY } from './api/queries.ts';
import { notifyOfEvent } from './shell/notifications.ts';
import { AppLayout } from './shell/app-layout.tsx';
import { startRouter } from './shell/router.ts';
import { listenForShortcuts } from './shell/shortcuts.ts';
import { applyTheme } from './shell/theme.ts';
import { Notice } from './ui/states.tsx';
import './styles/theme.css';

applyTheme();
const root = createRoot(document.getElementById('root')!);

// The event cursor is read before any other query runs, so no change is missed between them.
queryClient.fetchQuery(SESSION_QUERY).then(
  (session) => {
    startRouter(session.project);
    subscribeToEvents(session.event, (message, isLeader) => {
      applyStreamMessage(message);
      if (isLeader && message.type === 'event') void notifyOfEvent(message.event);
    });
    listenForShortcuts();
    root.render(
      <QueryClientProvider client={queryClient}>
        <AppLayout />
      </QueryClientProvider>,
    );
  },
  (error: unknown) =>
    root.render(
      <main className="mx-auto max-w-lg p-10">
        <Notice problem={convertErrorToProblem(error)} />
      </main>,
    ),
);
