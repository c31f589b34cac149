// A JupyterLab extension that colours the input of %%mlir cells. It needs no build step: Lab
// loads a prebuilt extension by calling init() with its own libraries, and then get().
(() => {
  // The tokens and colours of ssalab/views/highlight.py. The first that matches wins.
  const TOKENS = [
    ["comment", "#808080", /\/\/.*|^%%mlir.*/],
    ["operation", "#a557d6", /"[a-z]+\.[\w.]+"(?=\()/],
    ["string", "#c4620a", /"(?:[^"\\]|\\.)*"/],
    ["value", "#2f7bd9", /%[\w$.#-]+/],
    ["label", "#d6455d", /[\^@][\w$.-]+/],
    ["type", "#1f8a4c", /(?:memref|tensor|vector)(?=<)|!llvm\.\w+/],
    ["type", "#1f8a4c", /(?:[\d?*[\]]{1,20}x){0,32}(?:index|[if]\d+|bf16)\b/],
    ["operation", "#a557d6", /[a-z]+\.[\w.]+|(?:module|return|call|iter_args|to|step|else|do)\b/],
    ["number", "#c4620a", /0x[\dA-Fa-f]+|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?|(?:true|false)\b/],
    ["plain", "var(--jp-content-font-color1)", /\w+|\S/],
  ];
  // A saved output cannot ask which theme is on, so its mid-tones are lifted from here.
  const DARK_THEME = `[data-jp-theme-light="false"] :is(.cm-content [class^="ssalab-"],
    .jp-OutputArea pre[style*="Menlo"] span[style^="color"]) { filter: brightness(1.4) }`;
  let libraries;

  async function library(name) {
    const factory = await Object.values(libraries[name])[0].get();
    return factory();
  }

  async function highlighter() {
    const { Decoration, MatchDecorator, ViewPlugin } = await library("@codemirror/view");
    const { Prec } = await library("@codemirror/state");
    const marks = TOKENS.map(([kind, colour]) =>
      Decoration.mark({
        class: `ssalab-${kind}`,
        attributes: { style: `color: ${colour}; font-weight: normal; font-style: normal` },
      }),
    );
    const matcher = new MatchDecorator({
      regexp: new RegExp(TOKENS.map(([, , token]) => `(${token.source})`).join("|"), "g"),
      decoration: (match) => marks[match.slice(1).findIndex((group) => group !== undefined)],
    });
    const colour = (view) =>
      /^\s*%%mlir\b/.test(view.state.sliceDoc(0, 40)) ? matcher.createDeco(view) : Decoration.none;
    const plugin = ViewPlugin.define(
      (view) => ({
        decorations: colour(view),
        update(change) {
          if (change.docChanged || change.viewportChanged) this.decorations = colour(change.view);
        },
      }),
      { decorations: (value) => value.decorations },
    );
    return Prec.highest(plugin); // which puts these marks inside Python's, so that they win
  }

  async function get() {
    const lab = await library("@jupyterlab/codemirror");
    const extension = await highlighter();
    document.head.appendChild(document.createElement("style")).textContent = DARK_THEME;
    const factory = () => lab.EditorExtensionRegistry.createImmutableExtension(extension);
    const plugin = {
      id: "ssalab:highlight",
      autoStart: true,
      requires: [lab.IEditorExtensionRegistry],
      activate: (app, registry) => registry.addExtension({ name: "ssalab:highlight", factory }),
    };
    return () => ({ __esModule: true, default: plugin });
  }

  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB.ssalab = { init: (shared) => void (libraries = shared), get };
})();
