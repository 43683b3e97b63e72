export function welcome(name: string): string {
  return `Welcome, ${name}!`;
}

export function farewell(name: string): string {
  return `Farewell, ${name}!`;
}
