import { Component, type ReactNode, Suspense } from 'react';
import { Button } from './button.tsx';
import { LoadingSkeleton, Notice } from './states.tsx';

/** An error boundary with a Suspense fallback, so that a lazy or failing component does not unmount the page. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error: Error | null }> {
  override state: { error: Error | null } = { error: null };

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return <Suspense fallback={<LoadingSkeleton />}>{this.props.children}</Suspense>;
    return (
      <div role="alert" className="w-full p-3">
        <Notice problem={{ message: 'This part of the page could not be shown.', remedy: error.message }}>
          <Button small onClick={() => location.reload()}>
            Reload
          </Button>
        </Notice>
      </div>
    );
  }
}
