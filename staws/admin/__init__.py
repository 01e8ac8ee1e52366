from backoffice.admin.lists import suggestions
from staws.admin import accounts, types  # noqa: F401 (they register themselves)
from staws.filters import AccountFilter, SystemFilter, TypeFilter
from staws.models import Account, FileType

suggestions[AccountFilter] = lambda: Account.objects.values_list("name", flat=True)
suggestions[TypeFilter] = lambda: FileType.objects.values_list("name", flat=True)
suggestions[SystemFilter] = lambda: sorted(set(FileType.objects.values_list("system", flat=True)) - {""})
