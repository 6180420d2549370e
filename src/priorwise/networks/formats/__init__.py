"""Network files and case files."""

from priorwise.networks.cases.case_files import read_cases
from priorwise.networks.formats.files import read_network, write_network

__all__ = ["read_cases", "read_network", "write_network"]
