// Asking the server. A parameter that is not text is sent as JSON.

export class Stopped extends Error {}

export async function request(name, query = {}, options = {}) {
  const texts = Object.entries(query).map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]);
  const response = await fetch(`api/${name}?${new URLSearchParams(texts)}`, options).catch(() => null);
  // An explorer that was started again on the same port refuses this page's secret.
  if (!response || response.status === 403) throw new Stopped();
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const ask = async (name, query) => (await request(name, query)).json();

export const post = async (name, query, body) => (await request(name, query, { method: "POST", body })).json();

// An answer with a `mesh`, which is null if the design has none. drawings.py gives the format.
export async function askWithMesh(name, query) {
  const bytes = await (await request(name, query)).arrayBuffer();
  const [length, count] = new Uint32Array(bytes, 0, 2);
  const answer = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 8, length)));
  const vertices = new Float32Array(bytes, 8 + length, 3 * count);
  return { ...answer, mesh: count ? { vertices, faces: new Uint32Array(bytes, 8 + length + vertices.byteLength) } : null };
}
