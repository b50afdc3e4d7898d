import { BookOpen, Files, Inbox, type LucideIcon, MessageSquareText, ScrollText, Workflow } from 'lucide-react';
import { type ComponentType, lazy } from 'react';
import { WorkScreen } from '../work/work-screen.tsx';

export interface Screen {
  /** Its URL path segment. */
  id: string;
  title: string;
  icon: LucideIcon;
  /** The key that navigates to it when pressed after `g`. */
  key: string;
  View: ComponentType;
}

/** The navigation, the palette and the router all read this list. Only the Work screen is in the initial bundle. */
export const SCREENS: Screen[] = [
  { id: 'work', title: 'Work', icon: MessageSquareText, key: 'w', View: WorkScreen },
  { id: 'files', title: 'Files & Media', icon: Files, key: 'f', View: lazy(() => import('../files/files-screen.tsx')) },
  {
    id: 'instructions',
    title: 'Instructions',
    icon: ScrollText,
    key: 'e',
    View: lazy(() => import('../instructions/instructions-screen.tsx')),
  },
  { id: 'inbox', title: 'Inbox', icon: Inbox, key: 'i', View: lazy(() => import('../inbox/inbox-screen.tsx')) },
  {
    id: 'automations',
    title: 'Automations',
    icon: Workflow,
    key: 'a',
    View: lazy(() => import('../automations/automations-screen.tsx')),
  },
  {
    id: 'library',
    title: 'Library',
    icon: BookOpen,
    key: 'l',
    View: lazy(() => import('../library/library-screen.tsx')),
  },
];
