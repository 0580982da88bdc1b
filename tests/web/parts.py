"""Finds the page's parts as a screen reader would, by role and name."""


def rows(page, name):
    return page.get_by_role("list", name=name, exact=True).locator("> li")


def click(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def detail(page):
    return page.get_by_role("complementary")


def agree(page, verb):
    click(page.get_by_role("dialog"), verb)
