// web/bundle loads style sheets as text for this module.
declare module '*.css' {
  const text: string;
  export default text;
}
