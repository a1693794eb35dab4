"""MediaWiki itself: its XML, its title rules and its markup."""
