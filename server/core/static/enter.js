const form = document.querySelector("form");
form.token.value = location.hash.slice(1);
history.replaceState(null, "", location.pathname + location.search);
if (form.token.value) form.submit();
