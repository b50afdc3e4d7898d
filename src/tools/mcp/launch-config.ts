interface CommonLaunchConfig {
  name: string;
  timeout_s?: number;
}

export interface StdioLaunchConfig extends CommonLaunchConfig {
  command: string[];
  cwd: string;
  env: Record<string, string>;
}

export interface HttpLaunchConfig extends CommonLaunchConfig {
  url: string;
  /** With lowercase names, and the values of their variables. */
  headers: Record<string, string>;
  oauth: { clientId?: string; clientSecret?: string; scope?: string; callbackPort?: number };
  /** The file that has the server's OAuth tokens. */
  credentialsPath: string;
  /** Gives each thread its own session with the server. */
  thread?: string;
}

export type McpServerLaunchConfig = StdioLaunchConfig | HttpLaunchConfig;
