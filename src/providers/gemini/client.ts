// The web build never looks for credentials in the environment, on disk or at a metadata server.
import { GoogleGenAI } from '@google/genai/web';
import { type HttpTransport, PLACEHOLDER_API_KEY } from '../transport/http-transport.ts';

export function createGeminiClient(transport: HttpTransport): GoogleGenAI {
  // The SDK defaults to v1, and a configured gateway may serve only the v1beta paths.
  return new GoogleGenAI({
    apiKey: PLACEHOLDER_API_KEY,
    apiVersion: 'v1beta',
    httpOptions: { baseUrl: transport.baseUrl, fetch: transport.fetch },
  });
}
