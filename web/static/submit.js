// Posts an authorization response, for response_mode=form_post.

document.forms[0].submit();
