"""Measures whether the text in a part of a page can be read."""

# Gives a line of words for each fault. A box that scrolls by itself may hold wider things, unless
# it is the root or a whole card.
_FAULTS = """root => {
    const LEAST_CONTRAST = 4.5;  // WCAG's, for small text
    const rgba = colour => [...colour.match(/[\\d.]+/g).map(Number), 1].slice(0, 4);
    const over = ([r, g, b, a], below) => [r, g, b].map((c, i) => c * a + below[i] * (1 - a));
    const linear = c => c <= 10 ? c / 3294 : (c / 269 + 0.0521) ** 2.4;
    const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b);
    const way = node => node ? [...way(node.parentElement), getComputedStyle(node)] : [];
    const paper = matchMedia("(prefers-color-scheme: dark)").matches ? 18 : 255;

    const faults = [];
    const cards = root.querySelectorAll(".mathjax_ignore > div[style*=border-left]");
    for (const box of [root, ...cards]) {
        const start = box.innerText.slice(0, 40);
        if (box.scrollWidth > box.clientWidth + 1) faults.push(`too wide: ${start}`);
    }
    const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const node = texts.currentNode;
        const text = node.data.trim();
        if (!text || !node.parentElement.checkVisibility()) continue;

        const styles = way(node.parentElement);
        let behind = [paper, paper, paper];
        for (const style of styles) behind = over(rgba(style.backgroundColor), behind);
        const ink = rgba(styles.at(-1).color);
        for (const style of styles) ink[3] *= style.opacity;
        const [dim, bright] = [light(over(ink, behind)), light(behind)].sort((a, b) => a - b);
        if ((bright + 0.05) / (dim + 0.05) < LEAST_CONTRAST) faults.push(`faint: ${text}`);

        const range = document.createRange();
        range.selectNode(node);
        const lines = new Set([...range.getClientRects()].map(box => box.top)).size;
        const wraps = lines - node.data.split("\\n").length;
        if (wraps >= 2 && text.length / lines < 10) faults.push(`crushed: ${text}`);
    }
    return faults;
}"""


def faults(place):
    """What is too wide, too faint, or crushed into a column, in a locator."""
    return place.evaluate(_FAULTS)
