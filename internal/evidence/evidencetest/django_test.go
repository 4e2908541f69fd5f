package evidencetest

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

// Django keeps what it has loaded, so each part has a test that is the first to use it, and one that checks it.
var djangoProject = files{
	"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = settings\npythonpath = .\n",
	"settings.py": `SECRET_KEY = "none"
INSTALLED_APPS = ["shop"]
ROOT_URLCONF = "shop.urls"
APPEND_SLASH = True
MIDDLEWARE = ["django.middleware.common.CommonMiddleware"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
`,
	"shop/__init__.py": "",
	"shop/models.py": `from django.db import models
class Item(models.Model):
    price = models.IntegerField(default=1)
`,
	"shop/migrations/__init__.py": "",
	"shop/migrations/0001_initial.py": `from django.db import migrations, models
class Migration(migrations.Migration):
    operations = [
        migrations.CreateModel("Item", [("id", models.AutoField(primary_key=True)), ("price", models.IntegerField())]),
    ]
`,
	"shop/urls.py": `from django.urls import path
from . import views
urlpatterns = [path("page/", views.page)]
`,
	"shop/views.py": `from django.shortcuts import render
def page(request): return render(request, "page.html")
`,
	"shop/templates/base.html": "good{% block body %}{% endblock %}",
	"shop/templates/page.html": `{% extends "base.html" %}`,
	"test_shop.py": `from shop.models import Item
def test_first_use(client, db): client.get("/page/")
def test_page(client): assert client.get("/page/").content == b"good"
def test_slash(client): assert client.get("/page").status_code == 301
def test_item(db): assert Item.objects.create().price == 1
def test_spared(): pass
`,
}

func TestDjango(t *testing.T) {
	t.Parallel()
	s := newPytestSandbox(t, testenv.PythonPath(t), djangoProject, "-p", "django")
	s.pass()
	replace := func(file, old, text string) files {
		return files{file: strings.Replace(djangoProject[file], old, text, 1)}
	}
	const migration = "from django.db import migrations\nclass Migration(migrations.Migration):\n" +
		"    dependencies = [('shop', '0001_initial')]\n    operations = [migrations.DeleteModel('Item')]\n"
	for branch, c := range map[string]struct {
		change files
		breaks string
		// isLocal means that the change must leave some test out.
		isLocal bool
	}{
		"template":  {replace("shop/templates/base.html", "good", "bad"), "test_page", true},
		"view":      {replace("shop/views.py", "page.html", "absent.html"), "test_page", true},
		"url":       {replace("shop/urls.py", "page/", "other/"), "test_page", false},
		"setting":   {replace("settings.py", "SLASH = True", "SLASH = False"), "test_slash", false},
		"model":     {replace("shop/models.py", "default=1", "default=2"), "test_item", false},
		"migration": {files{"shop/migrations/0002_delete.py": migration}, "test_item", false},
	} {
		s.branch(branch, c.change)
		r := s.fork().run()
		isSpared := r.outcomes["test_shop.py::test_spared"] == ""
		if !r.outcomes["test_shop.py::"+c.breaks].isFailure() || (c.isLocal && !isSpared) {
			t.Errorf("after a change to a %s, the outcomes are %v:\n%s", branch, r.outcomes, r.Stderr)
		}
	}
}
