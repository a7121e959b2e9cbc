// The bar at the top, and the contents.
"use strict";

(() => {
  const click = (selector, action) =>
    book.all(selector).forEach((button) => button.addEventListener("click", action));

  const toggle = (menu) =>
    menu.togglePopover ? menu.togglePopover() : menu.classList.toggle("open");
  if (!document.body.togglePopover) {
    click("[popovertarget]", ({ currentTarget }) =>
      toggle(document.getElementById(currentTarget.getAttribute("popovertarget"))),
    );
  }
  click(":is(.menu, #contents) :is(a, button.print)", ({ target }) => {
    const menu = target.closest(".menu, #contents");
    if (menu.matches(menu.togglePopover ? ":popover-open" : ".open")) toggle(menu);
  });
  click("button.print", () => print());
  click(".theme-button", book.switchTheme);

  const contents = document.getElementById("contents");
  const showPlace = () => {
    const here = contents.querySelector("a.current");
    here?.setAttribute("aria-current", "page");
    if (here) contents.scrollTop = here.offsetTop - contents.clientHeight / 3;
  };
  contents.addEventListener("toggle", showPlace);
  addEventListener("load", showPlace);
})();
